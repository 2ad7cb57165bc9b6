- id: tickwood-check
  name: tickwood check
  description: Checks the behavior trees below a folder, with the `tickwood` that is on the PATH.
  language: system
  entry: tickwood check
  # A folder, not the changed files: `check` then passes over XML that is no tree, and also finds the
  # trees that a change to an included file, a config file, a plugin or a type has broken.
  args: [.]
  pass_filenames: false
  # pre-commit does not count a deleted file as changed.
  always_run: true
