SELECT region, date, signal, value FROM published
