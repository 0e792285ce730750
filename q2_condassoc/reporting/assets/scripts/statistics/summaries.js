// Summaries of an array of numbers.

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

function mean(values) {
  return sum(values) / values.length;
}

function median(values) {
  return vega.quartiles(values)[1];
}
