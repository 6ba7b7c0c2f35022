agents:
  passwords: {}
  laptops: {}
