extends: ../../environments/dev.yaml
