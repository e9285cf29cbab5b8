forge_stock_plugin(runner slurm remote)
