# What the SQL stores share. It is no plugin.
add_library(sql_store STATIC connection.c cursor.c)
target_link_libraries(sql_store PUBLIC Forge::SDK PkgConfig::GLIB)
