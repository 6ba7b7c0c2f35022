- id: a2a-iac-validate
  name: a2a-iac validate
  description: Check the manifests for every environment, with no network and no secrets.
  entry: a2a-iac validate
  language: python
  pass_filenames: false
  # pre-commit does not match deleted files, and deleting a manifest can break the others.
  always_run: true
