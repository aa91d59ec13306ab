gluesim_embed(gluesim_cli page_css page.css)
