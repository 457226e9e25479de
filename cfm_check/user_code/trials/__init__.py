"""Run the user's code and measure. Nothing here gives a verdict or explains one."""
