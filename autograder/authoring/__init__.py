"""An instructor's tools for making an assignment, proving it fair and handing it out."""
