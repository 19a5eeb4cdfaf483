- id: rebut-check
  name: rebut check --base
  description: Fails a commit that breaks the design, or weakens it without a receipt.
  entry: rebut check --base HEAD --text
  language: python
  # A design also depends on what it imports and on the code that it is tied to.
  always_run: true
  pass_filenames: false

- id: rebut-fmt
  name: rebut fmt
  description: Gives designs the standard layout.
  entry: rebut fmt --text
  language: python
  files: \.rebut$
