"""The learner's side: workspace, progress, the notebook's check, pytest and ship."""
