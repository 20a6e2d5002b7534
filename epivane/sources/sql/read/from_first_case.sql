-- These publishers list a region from its first case or test, so its totals before that are 0.
FROM published SELECT region, date, signal, value
UNION ALL
SELECT region, day::DATE, signal, 0
FROM (SELECT region, signal, min(date) AS first_date FROM published GROUP BY ALL),
    (SELECT unnest(generate_series(min(date) - 1, max(date), INTERVAL 1 DAY)) AS day FROM published)
WHERE day < first_date
