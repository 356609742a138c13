"use strict";
const PNG_WIDTH = 1600;

function asPng(image) {
  const canvas = document.createElement("canvas");
  canvas.width = PNG_WIDTH;
  canvas.height = Math.round((PNG_WIDTH * image.naturalHeight) / image.naturalWidth);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/png");
}

for (const button of document.querySelectorAll("button[data-save]")) {
  button.addEventListener("click", () => {
    const figure = button.closest("figure");
    const image = figure.querySelector("img");
    const link = document.createElement("a");
    link.download = `${figure.dataset.name}.${button.dataset.save}`;
    link.href = button.dataset.save === "png" ? asPng(image) : image.src;
    link.click();
  });
}

// A chooser's options name the elements that it shows, one at a time.
for (const chooser of document.querySelectorAll(".chooser select")) {
  const show = () => {
    for (const option of chooser.options) document.getElementById(option.value).hidden = !option.selected;
  };
  chooser.addEventListener("change", show);
  window.addEventListener("pageshow", show);
  show();
}
