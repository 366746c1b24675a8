"""Work that the checks run in the sandbox. A probe takes `code`, then its own arguments."""
