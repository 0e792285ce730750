// Fill in the page, once every script has been read.

async function main() {
  const analyses = await unpack(document.getElementById("data").textContent);
  for (const { anchor, results, compared } of analyses) {
    if (compared.length) {
      const shown = results.filter((result) => compared.includes(result.anchor));
      fillComparison(document.getElementById(`${anchor}-comparison`), shown);
    }
    for (const result of results) {
      fillResult(document.getElementById(result.anchor), result);
      fillSamples(document.getElementById(`${result.anchor}-record`), result);
    }
  }
  document.getElementById("needs-scripts").remove();
}

// In a frame whose content is given inline, a link to "#part" would load the page around it.
function followWithinPage(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link) return;
  event.preventDefault();
  document.getElementById(link.getAttribute("href").slice(1)).scrollIntoView();
}

document.addEventListener("DOMContentLoaded", main);
document.addEventListener("click", followWithinPage);
