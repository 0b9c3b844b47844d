CREATE TABLE IF NOT EXISTS patients (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, phone TEXT, born TEXT, guardian INTEGER REFERENCES patients);
CREATE TABLE IF NOT EXISTS appointments (
    id INTEGER PRIMARY KEY AUTOINCREMENT, patient INTEGER NOT NULL REFERENCES patients, service TEXT NOT NULL,
    dentist TEXT NOT NULL, start TEXT NOT NULL, end TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS appointments_by_start ON appointments (start);
CREATE TABLE IF NOT EXISTS insurers (id INTEGER PRIMARY KEY, insurer TEXT NOT NULL, terms TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, name TEXT, phone TEXT, text TEXT);
-- The result of each write under its job key, so that a retry changes nothing.
CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, result TEXT NOT NULL);

-- Sample data. The people and insurers are fictional.
INSERT OR IGNORE INTO patients VALUES
    (1, 'Maria Lopez', '+12125550123', '1985-03-14', NULL),
    (2, 'Leo Lopez', '+12125550123', '2016-06-02', 1),
    (3, 'Ana Lopez', '+12125550123', '2019-09-21', 1),
    (4, 'Katie Marshall', '+12125550144', '1992-11-30', NULL);
INSERT OR IGNORE INTO insurers VALUES
    (1, 'Acorn Dental', 'check-ups and cleanings are covered in full, fillings at 80%, and whitening is not covered'),
    (2, 'Harbor Mutual', 'two check-ups a year are covered, and cleanings and fillings at 50%');
