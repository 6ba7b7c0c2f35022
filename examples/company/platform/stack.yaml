# The platform team owns the instance's switch and the gateway's key. No other team ever holds the key.
stack: platform
settings: {external_agents: true}

credentials:
  gateway:
    name: Agent Gateway Key
    type: api_key
    scheme: Bearer
    key: {env: "{{ env | upper }}_GATEWAY_KEY"}
