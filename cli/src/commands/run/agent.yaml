# What `starpath run --prompt` runs. Without `--allow exec`, the shell is left out.
id: prompt
state:
  prompt: str
  answer: str
nodes:
  work:
    kind: react
    input: prompt
    max_iters: 64
    tools: [std.file_list, std.file_search, std.file_read, std.file_edit, std.file_write, std.shell]
    instructions: >-
      You work on the project in the working directory, and nobody is there to answer questions.
      Read a file before you change it, change no more than the task needs, and keep to the style around you.
      When you are done, say what you did and what you could not do.
routes:
  work: done
