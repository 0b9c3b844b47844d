"""What spoken channels share: how a reply is said, what is likely to be said next, and what to listen for."""
