extends: ../../environments/test.yaml
