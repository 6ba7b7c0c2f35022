"""An httpx client for the Table and Batch APIs that does not take their answers on trust."""
