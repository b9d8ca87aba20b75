"""An example Treadle plug-in: one action and one workflow."""
