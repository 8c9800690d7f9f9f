name: gate
config: {provider: openai, model: gpt-4o-mini}
steps:
  - {id: gate, type: approval_gate}
  - {id: announce, type: llm_call, depends_on: [gate], prompt: Announce it, output: text}
