name: notes
config: {provider: openai, model: gpt-4o-mini}
state: {topic: tea}
steps:
  - {id: read, type: tool, tool_name: file_read, tool_args: {path: notes.txt}, output: notes}
  - {id: draft, type: llm_call, depends_on: [read], prompt: "Draft on {state.topic}", output: draft}
  - {id: polish, type: llm_call, depends_on: [draft], prompt: "Polish {state.draft}", output: text}
