<?xml version='1.0' encoding='utf-8'?>
<book title="book.cbz.labels">
  <characters>
    <character id="b8ceae61" name=""/>
  </characters>
  <pages>
    <page index="0" width="260" height="368" direction="rtl" labelled="frame face">
      <frame id="b8ceae62" xmin="20" ymin="0" xmax="244" ymax="100"/>
      <frame id="b8ceae63" xmin="144" ymin="110" xmax="244" ymax="161"/>
      <frame id="b8ceae64" xmin="20" ymin="110" xmax="140" ymax="173"/>
      <frame id="b8ceae65" xmin="20" ymin="162" xmax="244" ymax="251"/>
      <frame id="b8ceae66" xmin="119" ymin="259" xmax="244" ymax="343"/>
      <face id="b8ceae67" xmin="150" ymin="40" xmax="180" ymax="70" character="b8ceae61"/>
    </page>
  </pages>
</book>
