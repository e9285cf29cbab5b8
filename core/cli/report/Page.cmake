# Embeds the report's HTML, CSS and scripts in the program. Each kind is joined in this order.
set(web ${CMAKE_CURRENT_LIST_DIR}/web)
set(page_html ${web}/page.html)
set(page_style theme.css layout.css charts.css overview.css trends.css bisects.css suites.css
               narrow.css)
set(page_script data.js format.js dom.js chart.js trend_chart.js trends.js bisect_chart.js
                bisects.js suites.js overview.js main.js)
list(TRANSFORM page_style PREPEND ${web}/)
list(TRANSFORM page_script PREPEND ${web}/)

foreach(symbol page_html page_style page_script)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
    add_custom_command(
        OUTPUT ${source}
        COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} "-DINPUTS=${${symbol}}" -DOUTPUT=${source}
                -P ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake
        DEPENDS ${${symbol}} ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake
        VERBATIM)
    target_sources(forge PRIVATE ${source})
endforeach()
