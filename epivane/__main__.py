from epivane.cli import main

raise SystemExit(main())
