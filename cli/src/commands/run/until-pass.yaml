# What `starpath run --prompt TEXT --pipeline until-pass --test-command CMD` runs.
id: until-pass
state:
  prompt: str
  test_command: str
  task: str
  answer: str
  test_result: dict
  verdict: str
nodes:
  brief:
    kind: template
    out: task
    template: "{prompt}\n\nThe work is done when `{test_command}` passes."
  work:
    kind: react
    input: task
    max_iters: 64
    tools: [std.file_list, std.file_search, std.file_read, std.file_edit, std.file_write, std.shell]
    instructions: >-
      You work on the project in the working directory, and nobody is there to answer questions.
      Read a file before you change it. Mend the cause of a failing test, and never weaken the test.
      When you are done, say what you did.
  test:
    kind: tool
    tool: std.shell
    inputs: {command: test_command}
    static: {timeout_s: 1800}
    out: test_result
  retry:
    kind: template
    out: task
    template: "{prompt}\n\nYour last attempt ended with: {answer}\n\n`{test_command}` still fails: {test_result}"
  passed: {kind: template, template: pass, out: verdict}
  failed: {kind: template, template: fail, out: verdict}
routes:
  brief: work
  work: test
  test:
    - {if: "test_result['exit_code'] == 0", to: passed}
    - {if: "visits.test < 5", to: retry}
    - {to: failed}
  retry: work
  passed: done
  failed: done
