"""What a kind is written with. Nothing here names one."""
