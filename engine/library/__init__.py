"""The functions of `import whystars` that run fits, and the check of their arguments."""
