forge_stock_plugin(runner ssh remote)
forge_embed_scripts(runner-ssh files rsh)
