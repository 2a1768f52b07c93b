# Run in the folder of the figures; it writes the SVG to standard output.
set terminal svg size 1000,1000 font "sans-serif,12" background "white"
set datafile separator tab
set multiplot layout 3,2 margins 0.14,0.98,0.11,0.96 spacing 0.14,0.07
set border 3 linecolor "#666666"
set tics nomirror
set grid xtics ytics linecolor "#dddddd" linetype 1
set logscale x
set xrange [10:5000]
set xtics (10, 20, 50, 100, 200, 500, 1000, 2000)
set yrange [13.7:-0.7]
array colors = ["#0072b2", "#56b4e9", "#009e73", "#e69f00", "#cc79a7", "#d55e00", "#444444"]
array marks = [7, 6, 5, 4, 9, 13, 2]
array names = ["handle", "name", "closure", "attribute", "async", "layer", "the Rust port, rate rule"]

do for [threads in "1 2 16"] {
  do for [size = 0:1] {
    set title sprintf("%s, %s", size ? "10,000 resources" : "1 resource", threads == 1 ? "1 thread" : threads." threads")
    set xlabel (threads == 16 ? "ns between calls" : "")
    unset key
    if (threads == 16 && size) { set key at screen 0.5,0.022 center center vertical maxrows 2 samplen 1 }
    rows = sprintf("< awk -F'\t' '$2 == %d && $3 == %s' paths.tsv", size ? 10000 : 1, threads)
    plot for [way = 1:7] rows using (column(3 + way)):0:ytic(1) \
      with points pointtype marks[way] pointsize 0.6 linecolor rgb colors[way] title names[way]
  }
}
unset multiplot
