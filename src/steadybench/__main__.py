from steadybench.cli.main import main

main()
