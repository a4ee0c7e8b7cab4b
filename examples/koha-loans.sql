SELECT
    /* Koha's current and past loans, by title, for hushrec.
       Save this as an SQL report, run it, and download the result in any format.
       The anonymous patron and removed patrons are left out. */
    loans.borrowernumber,
    items.biblionumber,
    loans.issuedate
FROM (
    SELECT borrowernumber, itemnumber, issuedate FROM issues
    UNION ALL
    SELECT borrowernumber, itemnumber, issuedate FROM old_issues
) AS loans
JOIN items ON items.itemnumber = loans.itemnumber
WHERE loans.borrowernumber IS NOT NULL
    AND NOT EXISTS (
        SELECT 1 FROM systempreferences
        WHERE variable = 'AnonymousPatron' AND value = loans.borrowernumber
    )
