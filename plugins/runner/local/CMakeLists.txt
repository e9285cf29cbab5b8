forge_stock_plugin(runner local PkgConfig::GLIB)
