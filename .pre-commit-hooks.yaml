# Both look at the whole repository, since a change to one file can break the graphs that include it.
- id: starpath-check
  name: starpath check
  description: Finds mistakes in agent graphs. Needs `starpath` on the PATH.
  entry: starpath check
  language: system
  files: (\.ya?ml|\.py|\.clp|starpath\.toml)$
  pass_filenames: false
- id: starpath-test
  name: starpath test
  description: Runs the scenarios and proves the properties of agent graphs. Needs `starpath` on the PATH.
  entry: starpath test
  language: system
  files: (\.ya?ml|\.py|\.clp)$
  pass_filenames: false
