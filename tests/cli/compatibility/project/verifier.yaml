id: verifier
state: {prompt: str, test_command: str, verdict: str}
nodes:
  judge: {kind: template, template: "{prompt}", out: verdict}
