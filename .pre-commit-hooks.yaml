- id: gapscan
  name: gapscan
  description: Fails when the commit adds a function that no test reaches
  entry: gapscan check
  args: [--since, HEAD]
  language: rust
  pass_filenames: false
  files: \.(py|go|rs|[cm]?[jt]sx?)$
