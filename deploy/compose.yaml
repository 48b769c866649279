# Runs the image that `deploy/package image` makes. docs/install.md shows how to load and start it.
name: postern
services:
  postern:
    image: localhost/postern:latest
    pull_policy: never
    restart: unless-stopped
    # Both listeners speak plain HTTP, so they are published on loopback alone.
    ports:
      - "127.0.0.1:7420:7420"
      - "127.0.0.1:7421:7421"
    volumes:
      - home:/var/lib/postern
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    # A send gets 30 seconds to finish.
    stop_grace_period: 45s
    security_opt:
      - no-new-privileges
      # Automations need the sandbox, and the sandbox needs more than a container may do by default.
      # To allow it, add these two:
      # - seccomp=unconfined
      # - apparmor=unconfined
      # With Docker, also this:
      # - systempaths=unconfined
      # With Podman, this instead:
      # - unmask=ALL
volumes:
  home:
