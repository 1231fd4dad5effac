"""Make the three files beside this script. The patients in them are simulated.

Our Python dependencies cannot write .sas7bdat or .xlsb, so these are kept rather than made in the
tests. They were written from patients.csv by R's haven 2.5.5 (which uses ReadStat) and by SheetJS
(the npm package xlsx, 0.18.5), not by SAS or Excel. With Rscript and node on PATH, from the
repository's root:

    PYTHONPATH=tests NODE_PATH=<the node_modules that holds xlsx> python tests/reading/files/make.py
"""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
from tables import patients

SAS = """
table <- read.csv("patients.csv", encoding = "UTF-8")
table$surgery <- as.Date(table$surgery)
table$last_seen <- as.Date(table$last_seen, format = "%Y-%m-%d")
attr(table$last_seen, "format.sas") <- "WORDDATE18"
attr(table$age, "label") <- "Age (years)"
haven::write_sas(table, "patients.sas7bdat")
"""

XLSB = """
const XLSX = require("xlsx");
const text = require("fs").readFileSync("patients.csv", "utf8");
const cell = (value) => {
  if (value === "") return null;
  // Excel keeps a date as a number with a date format, and 25569 is 1 January 1970.
  if (/^\\d{4}-/.test(value)) return { t: "n", v: Date.parse(value) / 864e5 + 25569, z: "m/d/yy" };
  return isNaN(value) ? value : Number(value);
};
const rows = text.trimEnd().split("\\n").map((line) => line.split(",").map(cell));
const book = XLSX.utils.book_new();
XLSX.utils.book_append_sheet(book, XLSX.utils.aoa_to_sheet(rows), "Patients");
XLSX.writeFile(book, "patients.xlsb", { bookSST: true, compression: true });
"""


def simulated() -> pd.DataFrame:
    table = patients(30, site=["Liège", "Köln", "São Paulo"])
    # Dates fall on both sides of 1960 and 1970, from which SAS and nomokit count.
    table["surgery"] = pd.Timestamp("1958-03-25") + pd.to_timedelta(np.arange(30) * 777, "D")
    table["last_seen"] = table.surgery + pd.to_timedelta((table.pop("months") * 30).round(), "D")
    for row, name in [(4, "psa"), (7, "stage"), (11, "last_seen")]:
        table[name] = table[name].mask(table.index == row)
    return table


if __name__ == "__main__":
    here = Path(__file__).parent
    simulated().to_csv(here / "patients.csv", index=False, lineterminator="\n")
    subprocess.run(["Rscript", "-"], input=SAS, text=True, cwd=here, check=True)
    subprocess.run(["node", "-"], input=XLSB, text=True, cwd=here, check=True)
