# An AgentLoom workflow. It files a note in the working directory:
#   starpath run examples/notes.yaml -s note="TODO: renew the certificate"
name: notes
state:
  note: The meeting went well.
steps:
  - id: sort
    type: router
    conditions:
      - {expression: "state.note.upper().startswith('TODO')", target: save-task}
    default: save-note
  - id: save-task
    type: tool
    depends_on: [sort]
    tool_name: file_write
    tool_args: {path: notes/task.txt, content: state.note}
    output: saved
  - id: save-note
    type: tool
    depends_on: [sort]
    tool_name: file_write
    tool_args: {path: notes/note.txt, content: state.note}
    output: saved
  - id: read-back
    type: tool
    depends_on: [save-task, save-note]
    tool_name: file_read
    tool_args: {path: state.saved.path}
    output: text
