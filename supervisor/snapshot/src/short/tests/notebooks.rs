use serde_json::{Value, json};

use super::{check_every_change_shows, edited, line_of, short};

/// What a short form may leave out is marked `«thus»`.
const NOTEBOOK: &str = r##"{
 "cells": [
  {
   "cell_type": "markdown",
   "id": "«first»",
   "metadata": {},
   "source": "# Title\nWords"
  },
  {
   "cell_type": "code",
   "execution_count": «1»,
   "metadata": { "tags": ["setup"] },
   "outputs": [
    { "name": "stdout", "output_type": "stream", "text": ["done\n"] },
    {
     "data": {
      "image/png": "iVBORw0KGg«PIXELS»\n",
      "text/html": ["<b>plot</b>"]
     },
     "output_type": "display_data"
    }
   ],
   "source": [
    "import os\n",
    "plot(1)"
   ]
  }
 ],
 "metadata": { "kernelspec": { "name": "python3" } },
 "nbformat": 4
}
"##;

fn marked(pixel: &str) -> String {
    NOTEBOOK.replace("PIXELS", &pixel.repeat(4000))
}

fn notebook(pixel: &str) -> String {
    marked(pixel).replace(['«', '»'], "")
}

/// The short form of a new run that draws another picture, with one more edit.
#[track_caller]
fn rerun_with(from: &str, to: &str) -> Option<String> {
    short("a.ipynb", &notebook("A"), &edited(&notebook("B"), from, to))
}

#[test]
fn an_edit_goes_as_source_lines_with_their_numbers_in_the_file() {
    let form = rerun_with("plot(1)", r#"plot(\"two\")"#).unwrap();
    let line = line_of(NOTEBOOK, "plot(1)");
    let rows = format!(
        "{} {}\n{line} -code| plot(1)\n{line} +code| plot(\"two\")\n",
        line - 1,
        " code| import os"
    );
    assert!(form.contains(&rows), "{form}");
    assert!(form.ends_with("(pictures that are new or redrawn: 1)\n") && !form.contains("BBBB"));
}

#[test]
fn a_change_to_any_field_that_matters_gives_a_form_of_its_own() {
    // Where an edit is and what it is are both told, so each must differ from all the others.
    let share = check_every_change_shows("a.ipynb", &notebook("A"), &marked("B"));
    assert!(share > 0.5, "only {share} of the changes had a short form");
}

#[test]
fn what_can_run_or_mislead_is_shown() {
    let html = r#""text/html": ["<b>plot</b>"]"#;
    let cases = [
        ("<b>plot</b>", "<script>go()</script>", "+text/html| <script>go()</script>"),
        (html, r#""application/javascript": "go()""#, "+application/javascript| go()"),
        (html, r#""image/svg+xml": "<svg onload=go()>""#, "+image/svg+xml| <svg onload=go()>"),
        (html, r#""image/gif": "<script>""#, "+image/gif| <script>"),
        (html, r#""image/jpeg": "IyEvYmluL3No""#, "+image/jpeg| IyEvYmluL3No"),
        (html, r#""application/json": {"a": [1]}"#, "+data application/json: {a: [1]}"),
        ("python3", "bash", "+notebook metadata kernelspec: {name: bash}"),
        ("\"metadata\": {},", "\"novel\": \"go()\",", "+cell novel: go()"),
        ("\"first\"", "\"<img onerror=go()>\"", "+cell id: \"<img onerror=go()>\""),
        ("\"markdown\"", "\"code\"", "+code| Words"),
        ("import os\\n", "# note", "+code| # noteplot(1)"),
    ];
    for (from, to, expected) in cases {
        let form = rerun_with(from, to).unwrap();
        assert!(form.contains(expected), "{to}: {form}");
    }
}

/// The short form of a new run that has one more output.
fn drawing(media: &str, data: &Value) -> String {
    rerun_with(r#""text/html""#, &format!(r#""{media}": {data}, "text/html""#)).unwrap()
}

#[test]
fn an_svg_is_left_out_only_if_it_just_draws() {
    let svg = r##"<?xml version="1.0" encoding="utf-8" standalone="no"?>
<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN"
  "http://www.w3.org/Graphics/SVG/1.1/DTD/svg11.dtd">
<svg xmlns:xlink="http://www.w3.org/1999/xlink" xmlns="http://www.w3.org/2000/svg" version="1.1">
 <defs><style type="text/css">*{stroke-linejoin: round; stroke-linecap: butt}</style></defs>
 <!-- x &lt; 1 --><g clip-path="url(#p1)" transform="translate(1 2) scale(0.1 -0.1)">
 <use xlink:href="#m1" style="stroke: #000000"/></g>
 <image xlink:href="data:image/png;base64,
iVBORw0KGgAA"/>
</svg>
"##;
    let form = |svg: &str| drawing("image/svg+xml", &json!(svg));
    assert!(form(svg).contains("+image/svg+xml (not shown)\n") && !form(svg).contains("<use"));
    let cases = [
        ("<use", "<script>go()</script><use"),
        ("<use", "<foreignObject/><use"),
        ("<use", "<x:g/><use"),
        ("<use", "<set/><use"),
        ("<use", "<use onclick='go()'"),
        ("<use", "<!--><img src=a onerror=go()>--><use"),
        ("<use", "<![CDATA[><img src=a onerror=go()>]]><use"),
        ("<use", "<?xml-stylesheet href='a.css'?><use"),
        ("#m1", "https://example.com/a.svg#m1"),
        ("#m1", "javascript:go()"),
        ("image/png", "image/svg+xml"),
        ("url(#p1)", "url(//example.com)"),
        ("stroke: #000000", r"fill: \75rl(//example.com)"),
        ("stroke: #000000", "fill: url&#40;//example.com)"),
        ("*{", "@import 'a.css'; *{"),
        ("butt}", "butt; display: none}"),
        ("</style>", "</g>.cell{display: none}</style>"),
        ("svg11.dtd\"", "svg11.dtd\" [<!ENTITY a \"b\">]"),
        ("2000/svg", "1999/xhtml"),
        ("</svg>", "</svg><img src=a onerror=go()>"),
    ];
    for (from, to) in cases {
        assert!(form(&edited(svg, from, to)).contains("<use"), "{to}");
    }
}

#[test]
fn a_plotly_figure_goes_without_its_numbers() {
    let packed = json!({"dtype": "f8", "bdata": "QUJD".repeat(100)});
    let odd = json!({"dtype": "f8", "bdata": "<b>"});
    let trace = json!({"x": vec![1.25; 100], "y": packed, "z": [1, 2, 3, 4, "<a>"], "w": odd});
    let figure = json!({"data": [trace], "layout": {"images": [{"source": "//example.com"}]}});
    let form = drawing("application/vnd.plotly.v1+json", &figure);
    let shown = ["x: (numbers, not shown)", "4, <a>]", "bdata: <b>", "images: [{source: //example"];
    assert!(shown.iter().all(|part| form.contains(part)), "{form}");
    assert!(!form.contains("1.25") && !form.contains("QUJD"), "{form}");
    assert!(drawing("application/json", &figure).contains("1.25"));
}

#[test]
fn what_is_no_plain_notebook_goes_as_text() {
    assert_eq!(rerun_with("\"id\"", "\"source\": \"go()\", \"id\""), None);
    assert_eq!(rerun_with("\"nbformat\": 4", "\"nbformat\": 3"), None);
    assert_eq!(rerun_with("\"plot(1)\"", "[\"plot(1)\"]"), None);
    assert_eq!(rerun_with(" \"nbformat\"", "<<<<<<< ours\n \"nbformat\""), None);
}

#[test]
fn a_new_run_alone_is_one_row() {
    let new = edited(&notebook("A"), "\"execution_count\": 1", "\"execution_count\": 2");
    let form = short("a.ipynb", &notebook("A"), &new).unwrap();
    assert_eq!(form, "8  (only its layout or bookkeeping differs)\n");
}
