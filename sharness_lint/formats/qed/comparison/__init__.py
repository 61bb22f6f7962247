"""Whether one bundle lets an agent do more than another."""
