"""Phone platforms. Each only translates its protocol to and from `Floor`."""
