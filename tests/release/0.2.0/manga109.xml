<?xml version='1.0' encoding='utf-8'?>
<book title="results">
  <characters>
    <character id="a8f609d2" name=""/>
  </characters>
  <pages>
    <page index="0" width="260" height="368" file="00000002.jpg" direction="rtl" labelled="frame text face body">
      <frame id="a8f609d3" xmin="20" ymin="0" xmax="244" ymax="101"/>
      <frame id="a8f609d4" xmin="144" ymin="110" xmax="244" ymax="161"/>
      <frame id="a8f609d5" xmin="20" ymin="110" xmax="140" ymax="173"/>
      <frame id="a8f609d6" xmin="20" ymin="162" xmax="244" ymax="251"/>
      <frame id="a8f609d7" xmin="119" ymin="259" xmax="244" ymax="343"/>
      <frame id="a8f609d8" xmin="20" ymin="259" xmax="115" ymax="344"/>
      <text id="a8f609d9" xmin="72" ymin="23" xmax="91" ymax="58"></text>
      <text id="a8f609da" xmin="52" ymin="32" xmax="69" ymax="67"></text>
      <text id="a8f609db" xmin="65" ymin="117" xmax="84" ymax="144"></text>
      <face id="a8f609dc" xmin="135" ymin="2" xmax="232" ymax="92" character="a8f609d2"/>
      <face id="a8f609dd" xmin="22" ymin="114" xmax="61" ymax="169" character="a8f609d2"/>
      <face id="a8f609de" xmin="21" ymin="267" xmax="80" ymax="343" character="a8f609d2"/>
      <face id="a8f609df" xmin="96" ymin="140" xmax="108" ymax="152" character="a8f609d2"/>
      <face id="a8f609e0" xmin="184" ymin="141" xmax="200" ymax="155" character="a8f609d2"/>
      <body id="a8f609e1" xmin="23" ymin="260" xmax="107" ymax="341" character="a8f609d2"/>
      <body id="a8f609e2" xmin="84" ymin="128" xmax="112" ymax="165" character="a8f609d2"/>
      <body id="a8f609e3" xmin="105" ymin="1" xmax="244" ymax="98" character="a8f609d2"/>
      <body id="a8f609e4" xmin="22" ymin="111" xmax="71" ymax="171" character="a8f609d2"/>
      <body id="a8f609e5" xmin="156" ymin="288" xmax="215" ymax="341" character="a8f609d2"/>
    </page>
    <page index="1" width="260" height="368" file="00000003.jpg" direction="rtl" labelled="frame text face body">
      <frame id="a8f609e6" xmin="130" ymin="4" xmax="257" ymax="150"/>
      <frame id="a8f609e7" xmin="2" ymin="5" xmax="129" ymax="151"/>
      <frame id="a8f609e8" xmin="126" ymin="152" xmax="258" ymax="220"/>
      <frame id="a8f609e9" xmin="4" ymin="153" xmax="135" ymax="212"/>
      <frame id="a8f609ea" xmin="129" ymin="215" xmax="258" ymax="289"/>
      <frame id="a8f609eb" xmin="3" ymin="207" xmax="132" ymax="276"/>
      <frame id="a8f609ec" xmin="3" ymin="264" xmax="257" ymax="363"/>
      <text id="a8f609ed" xmin="131" ymin="75" xmax="150" ymax="105"></text>
      <text id="a8f609ee" xmin="206" ymin="94" xmax="224" ymax="137"></text>
      <text id="a8f609ef" xmin="92" ymin="59" xmax="123" ymax="119"></text>
      <text id="a8f609f0" xmin="237" ymin="160" xmax="253" ymax="201"></text>
      <text id="a8f609f1" xmin="119" ymin="164" xmax="152" ymax="199"></text>
      <text id="a8f609f2" xmin="156" ymin="229" xmax="179" ymax="262"></text>
      <text id="a8f609f3" xmin="31" ymin="241" xmax="45" ymax="260"></text>
      <text id="a8f609f4" xmin="125" ymin="278" xmax="143" ymax="329"></text>
      <text id="a8f609f5" xmin="84" ymin="287" xmax="104" ymax="308"></text>
      <text id="a8f609f6" xmin="16" ymin="270" xmax="33" ymax="313"></text>
      <face id="a8f609f7" xmin="56" ymin="217" xmax="112" ymax="271" character="a8f609d2"/>
      <face id="a8f609f8" xmin="15" ymin="24" xmax="81" ymax="126" character="a8f609d2"/>
      <face id="a8f609f9" xmin="23" ymin="170" xmax="46" ymax="194" character="a8f609d2"/>
      <body id="a8f609fa" xmin="43" ymin="213" xmax="125" ymax="272" character="a8f609d2"/>
      <body id="a8f609fb" xmin="12" ymin="156" xmax="53" ymax="207" character="a8f609d2"/>
      <body id="a8f609fc" xmin="3" ymin="5" xmax="109" ymax="145" character="a8f609d2"/>
    </page>
  </pages>
</book>
