find_file(GLUESIM_CHART_JS NAMES chart.min.js chart.umd.js PATHS /usr/share /usr/local/share
          PATH_SUFFIXES javascript/chart.js nodejs/chart.js/dist DOC "Chart.js 3 or 4, built for a browser")
if(NOT GLUESIM_CHART_JS)
  message(FATAL_ERROR "Chart.js was not found. Install libjs-chart.js, or set GLUESIM_CHART_JS to its file.")
endif()

gluesim_embed(gluesim_cli chart_js ${GLUESIM_CHART_JS})
gluesim_embed(gluesim_cli report_html page.html)
gluesim_embed(gluesim_cli report_css page.css)
gluesim_embed(gluesim_cli report_js page.js)
