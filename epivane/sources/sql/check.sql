-- What a wrong or cut-off file gets wrong, a row for each signal.
WITH series AS (
    SELECT signal, region, count(DISTINCT date) AS dates, max(date) AS last_date, count(value) AS known,
        count(*) - count(DISTINCT (province, date)) AS repeats,
        (max(date) - min(date)) / $days + 1 AS span
    FROM published WHERE region IN (SELECT region FROM places) GROUP BY ALL
)
SELECT signal, sum(repeats), sum(dates) / sum(span), sum(known),
    count(*) FILTER (last_date >= (SELECT max(last_date) FROM series) - $lag::INTEGER)
FROM series GROUP BY signal
