from rebut_mcp import main

main()
