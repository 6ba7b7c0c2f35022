extends: ../../environments/prod.yaml
