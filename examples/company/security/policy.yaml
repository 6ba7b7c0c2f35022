# Imposed on every stack with A2A_IAC_POLICY. No team's manifests can loosen it.
forbid: [acl-public, url-secret]
hosts: ["*.acme.io", sandbox.localhost]
require_labels: [owner]
