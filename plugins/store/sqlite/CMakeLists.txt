pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.24)
forge_stock_plugin(store sqlite sql_store PkgConfig::SQLITE)
