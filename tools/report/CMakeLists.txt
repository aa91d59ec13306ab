gluesim_embed(gluesim_cli report_css report.css)
gluesim_embed(gluesim_cli report_js report.js)
