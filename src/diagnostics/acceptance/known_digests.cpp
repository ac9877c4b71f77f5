// admin/write-digests has written this file.
namespace quadrille::acceptance {

extern const char* const knownDigests = R"(
0 input=edcd7cae start=9fddac0d sites=ed940a6d pairs=acfd5e98 mesh=c2046536 bonded=f2bf5e45 forces=02720bd7 potential=5efbb20f x=391629eb v=30811f64 box=efe64684 observables=2be875a3
1 sites=740d5a3e pairs=d9bb2bbe mesh=afff09da bonded=0c9cb888 forces=aebecb7a x=a6a32ce3 v=f2ff6b70 box=efe64684
2 sites=04fd92d9 pairs=44c0ef90 mesh=f8498b43 bonded=ab19dd9c forces=315f5fb0 x=3126552a v=f690d064 box=efe64684
3 sites=78a376fb pairs=511e7637 mesh=eacfecdd bonded=00277286 forces=f1b12404 x=10775f57 v=0c20c2b1 box=efe64684
4 sites=d7258435 pairs=19344c3b mesh=392a3648 bonded=30cf7192 forces=a6d3634c x=c8c4d898 v=87549b26 box=efe64684
5 sites=a35f167d pairs=acfbf08a mesh=44915153 bonded=f20749fd forces=bfdf4fa2 x=c85842f7 v=9c9c3f92 box=efe64684
6 sites=ffc0bceb pairs=10383eae mesh=512b23e2 bonded=4be90cf7 forces=9554b7a5 x=9dcf60e4 v=03827879 box=efe64684
7 sites=8590762a pairs=1b3e0bdf mesh=a28b1e5b bonded=02112968 forces=6dd18e2a x=d1404746 v=b63cab56 box=efe64684
8 sites=1549d006 pairs=4dfb874b mesh=01f189b6 bonded=9d429ff5 forces=c1f79d7a x=78ddb1b2 v=e477fa18 box=efe64684
9 sites=ad9749c1 pairs=fc1b289b mesh=c4be7415 bonded=0982856f forces=881bd010 x=55423afe v=bc499513 box=efe64684
10 sites=38aa2587 pairs=404f2984 mesh=8e0b23d4 bonded=39ff1b91 forces=e2277b18 potential=53c2e140 x=49a19fb2 v=57beac98 box=f5d50447 observables=d097a6d8
11 sites=034a9728 pairs=48088a86 mesh=8becaaf7 bonded=bf25f15c forces=98e57f4b x=8b470c27 v=cde411cf box=f5d50447
12 sites=4fadef86 pairs=0281c61e mesh=0fe8089e bonded=5346f099 forces=02f7fde1 x=dbd79c76 v=83f6448c box=f5d50447
13 sites=be990c80 pairs=61312733 mesh=724c5621 bonded=c473dd54 forces=f0e42754 x=58f7f40c v=5080c384 box=f5d50447
14 sites=28c62412 pairs=aace9cc7 mesh=e71a6110 bonded=bd2a3c70 forces=9a611213 x=fa5bf340 v=0c156d04 box=f5d50447
15 sites=4a2e0b5a pairs=ef1ff081 mesh=fb30ccb5 bonded=f2427e40 forces=87d122df x=5b27801b v=7d4f54cc box=f5d50447
16 sites=c0b53851 pairs=037ff8fc mesh=d7ebda32 bonded=322107eb forces=7d4fbef0 x=4dcbf824 v=dd309335 box=f5d50447
17 sites=2e0b5220 pairs=645ca3f1 mesh=aa25c587 bonded=3664eae8 forces=2b13c772 x=05a370d5 v=35a375a0 box=f5d50447
18 sites=15eec03d pairs=ce3925c1 mesh=20808be5 bonded=ea1ba3b3 forces=672674f9 x=8fdee590 v=c00d8f43 box=f5d50447
19 sites=fc392532 pairs=23c3067b mesh=064be7c4 bonded=14877a17 forces=211712cb x=992384f4 v=47bf5402 box=f5d50447
20 sites=681aebff pairs=654c592a mesh=fa185060 bonded=842af213 forces=c1382132 potential=9b75f8de x=ec20d709 v=7d4603e2 box=9a2c2659 observables=756e2d3c
21 sites=114e0d89 pairs=c5063546 mesh=6ebdb224 bonded=cd529188 forces=c67b156a x=07686c2e v=887838d2 box=9a2c2659
22 sites=76a5a68f pairs=dea209fd mesh=93c34289 bonded=23f31e68 forces=4a935f4c x=f082c600 v=1b1d6d34 box=9a2c2659
23 sites=67f78361 pairs=a34be895 mesh=24cb9631 bonded=140baad2 forces=66d3ad75 x=5bb3bed8 v=8af2c77e box=9a2c2659
24 sites=a41aa824 pairs=b54df8d3 mesh=ec9371e1 bonded=05628c5b forces=40c46849 x=dd94b3ac v=8b60aa98 box=9a2c2659
25 sites=9135b72e pairs=581dd080 mesh=93a1d552 bonded=7d1a8b57 forces=0d94e857 x=4f04dde6 v=3d2aaf7f box=9a2c2659
26 sites=cd1235d8 pairs=aeb72505 mesh=cbfadbbc bonded=e2b462bb forces=76f96866 x=6e5fbd11 v=3b8a6e13 box=9a2c2659
27 sites=af670fc5 pairs=3b67ee4a mesh=53e927e9 bonded=484a73de forces=3672b73e x=8f39d7cd v=2eb613bc box=9a2c2659
28 sites=74e73bc9 pairs=0b89219e mesh=d6184c09 bonded=c2496cc9 forces=fa8da4c4 x=0172afe4 v=18ccf442 box=9a2c2659
29 sites=0008a87f pairs=4df5c98b mesh=d0b66085 bonded=d42ff32f forces=4d62f2dd x=ea051a34 v=65dc0bcd box=9a2c2659
30 sites=55d44366 pairs=60492ef3 mesh=c9f2e0a3 bonded=211fce3c forces=71cb3fee potential=13e51a5c x=802e96fb v=a0a5bd0b box=c01bec0c observables=2651b069
31 sites=26060fde pairs=a31e8d09 mesh=93c88f98 bonded=8007d14f forces=107f2491 x=f157c2e4 v=65da06ed box=c01bec0c
32 sites=e3de47b5 pairs=7a8c3727 mesh=a815b562 bonded=0b3f2b73 forces=9afa1509 x=38db2dc9 v=74bd6be0 box=c01bec0c
33 sites=cd234533 pairs=3a6969a1 mesh=17709cea bonded=12e87090 forces=d6e5eff4 x=475bbd0f v=fa7bf939 box=c01bec0c
34 sites=6e6bb958 pairs=488f7e35 mesh=18e0f8b0 bonded=646f36e1 forces=8fa7f100 x=bf102963 v=7f718470 box=c01bec0c
35 sites=6280b2fd pairs=eeba861d mesh=c438dc74 bonded=197d80c8 forces=42ab9e71 x=d6316fda v=9b46ce15 box=c01bec0c
36 sites=8865e397 pairs=c9f2f0e7 mesh=17cd85c9 bonded=1bd2a82b forces=daeced0f x=997bd6af v=343dada6 box=c01bec0c
37 sites=02eea968 pairs=36bd2260 mesh=81d0002b bonded=61050fad forces=832bff4a x=2c3c7ad7 v=72d3889c box=c01bec0c
38 sites=fa7de0cc pairs=e4b91df0 mesh=43990ddb bonded=9a62da11 forces=95d3f0b4 x=482a31dd v=a4919c8d box=c01bec0c
39 sites=0f579d5a pairs=8d6aad1d mesh=c9f3ff24 bonded=a3d0200f forces=d5e8131f x=3a041b6c v=eeee54e3 box=c01bec0c
40 sites=4f4d3902 pairs=92b6c039 mesh=e47441e5 bonded=d8debab9 forces=a890a401 potential=f584f55e x=ca028608 v=81ba2d84 box=669ab3b3 observables=87fc5e32
41 sites=6a4e57ea pairs=c6498dfc mesh=1d0284f4 bonded=244fd871 forces=53a2c0d6 x=5bb8de0f v=49f8aac1 box=669ab3b3
42 sites=70763c81 pairs=ccc618b8 mesh=ee611ef3 bonded=86e08530 forces=f6649200 x=a9913fa0 v=040e9526 box=669ab3b3
43 sites=f2193de0 pairs=72095967 mesh=4a0e8afc bonded=b53a420c forces=6cc2279b x=3805a1a8 v=ac5c03c7 box=669ab3b3
44 sites=d150d3a4 pairs=d7093bbf mesh=e3a617f1 bonded=1e505382 forces=2e0d5efa x=c6fe1cab v=15629d13 box=669ab3b3
45 sites=3ef2202c pairs=4fe76f95 mesh=b0fe6433 bonded=5e311035 forces=2916ce10 x=60294ade v=380b5ca4 box=669ab3b3
46 sites=d4b442be pairs=19a9f1aa mesh=0d968f51 bonded=bec001f4 forces=02a8f6b1 x=791c1ee0 v=4d606a53 box=669ab3b3
47 sites=784286bd pairs=ebcffaf2 mesh=ae80c072 bonded=d3563fa8 forces=87510967 x=cd01b8c7 v=5ba20dac box=669ab3b3
48 sites=04440620 pairs=5ca9687e mesh=60005670 bonded=4706e33d forces=ba731fcd x=00fe2ee0 v=b03b6735 box=669ab3b3
49 sites=89274ec6 pairs=23402e3b mesh=f4b53f5d bonded=7068056f forces=caa3dadd x=35c895f0 v=791a0c5c box=669ab3b3
50 sites=6463678f pairs=d55ec694 mesh=d3cc0531 bonded=39c4413f forces=5f8f2e25 potential=e2a34f6b x=36f0952b v=90d72505 box=a0a49662 observables=653a28fc
51 sites=b329259a pairs=32e3e1d1 mesh=9dd59962 bonded=7e19991b forces=5c8c0662 x=1603b774 v=bad23183 box=a0a49662
52 sites=ff57d1bf pairs=c67690ed mesh=fed76169 bonded=12c015d7 forces=77855f61 x=ec7caed6 v=6c34f942 box=a0a49662
53 sites=45e32fe4 pairs=c7ceb139 mesh=2afa8322 bonded=7da76617 forces=b6739a05 x=8e7ea24d v=8a09d558 box=a0a49662
54 sites=2605edef pairs=26070a45 mesh=f423fa9e bonded=b86545df forces=0dbb2f84 x=9c1c15c9 v=ee61a85c box=a0a49662
55 sites=5fa0c343 pairs=089bd6cc mesh=616b6772 bonded=c8fc8626 forces=2ece8eed x=b9bd3ffd v=71c712ec box=a0a49662
56 sites=301d4cc2 pairs=1f354f33 mesh=39f8d30b bonded=3809363e forces=933f3b49 x=3ec60c21 v=fdc783bb box=a0a49662
57 sites=81aac4e8 pairs=53fe35ea mesh=0efb3889 bonded=d8fe8c88 forces=1572702e x=11d12425 v=e2cab7cb box=a0a49662
58 sites=d9ba1899 pairs=a457b64c mesh=14ff1a92 bonded=9e1963dd forces=98915b7e x=f1f7ee4d v=4470c82a box=a0a49662
59 sites=645427e8 pairs=3ca2b671 mesh=ef5da983 bonded=cc838643 forces=67640a39 x=ea20c5c0 v=35ead6f5 box=a0a49662
60 sites=067c2595 pairs=ded3274e mesh=6a46d5cd bonded=c7c89e91 forces=e53960fb potential=1f812cc6 x=2ea645e3 v=6ddf370f box=2577005a observables=4afa0d9b
61 sites=9365f124 pairs=248022e1 mesh=7eb3eb7e bonded=07ab8e49 forces=85e51c4a x=fdc45555 v=2a1c8a03 box=2577005a
62 sites=bbc56217 pairs=9025f493 mesh=580c773d bonded=523f6aca forces=2f801a22 x=97565fa6 v=2cdfee51 box=2577005a
63 sites=a3b420bf pairs=e5d648ac mesh=10a74994 bonded=0e77b5c3 forces=a0487d12 x=b2be9bc5 v=218cf987 box=2577005a
64 sites=e4003ce1 pairs=5bad6e98 mesh=b2ebed3a bonded=f776e702 forces=f5c6929d x=8a08009d v=c4bd29bb box=2577005a
65 sites=4778a01f pairs=7a27fcfd mesh=0d895a2f bonded=6dc1c4cd forces=c8e92939 x=dc09738e v=9bca64b9 box=2577005a
66 sites=86df6d5b pairs=ba5a1b3c mesh=e27dfbd5 bonded=dd0e1650 forces=57c21cdf x=b4ee9dfa v=42d7ae94 box=2577005a
67 sites=336fa95a pairs=80ef9e93 mesh=d134705f bonded=97ade438 forces=e02bcd8d x=556ef303 v=34610d27 box=2577005a
68 sites=6ddddd42 pairs=fcc5df2c mesh=4b53fad1 bonded=e65acf2d forces=23f343c0 x=d6bd5af3 v=3213805b box=2577005a
69 sites=70d6cde2 pairs=58decc80 mesh=cd320677 bonded=45f4edf9 forces=fe97ef55 x=fca4eb3f v=b36fa2cd box=2577005a
70 sites=8080ba95 pairs=77635626 mesh=949f04c2 bonded=74610a63 forces=10aae971 potential=e4f1b1c1 x=0cfb99a9 v=79d37b34 box=56f3375d observables=9ed86e60
71 sites=bc4adc4c pairs=e8b7490c mesh=5480596c bonded=30ad886d forces=595455fb x=53a23fa3 v=db74f1f5 box=56f3375d
72 sites=0ba2aa69 pairs=915bcc06 mesh=d1ab94c7 bonded=b8b5a46a forces=69f00f5f x=082341cd v=302321f6 box=56f3375d
73 sites=1f1b3d12 pairs=df71b00c mesh=ee290eca bonded=7c0fef7e forces=e28729f7 x=dfa9dd68 v=ec7c3fae box=56f3375d
74 sites=a2a76128 pairs=4f3172f0 mesh=694bbad1 bonded=73237ac7 forces=29ec69cc x=3d34f073 v=7078825d box=56f3375d
75 sites=5b076670 pairs=ab5b0d8a mesh=f98ea3c5 bonded=30d67f14 forces=fc2742b3 x=1360c044 v=8809098c box=56f3375d
76 sites=e96af595 pairs=0163d44e mesh=e42780e1 bonded=644b43a2 forces=44c120cc x=f74e51c7 v=7cfd1fc2 box=56f3375d
77 sites=66325e9f pairs=688269c0 mesh=c02ccf24 bonded=b151dd02 forces=3bb2246e x=cb7984f8 v=b138a9cc box=56f3375d
78 sites=41af6cbf pairs=42043bad mesh=c5d19107 bonded=e7a3807b forces=db314116 x=62508d97 v=85dcf342 box=56f3375d
79 sites=ea3a82fb pairs=a4d80c7b mesh=cb8b6573 bonded=bc079403 forces=b03338bd x=da6c9a03 v=c952d585 box=56f3375d
80 sites=00ceabfd pairs=5a60d359 mesh=a32967b3 bonded=ddb64783 forces=4b443564 potential=55b2ed61 x=afae2b38 v=f00e66bf box=6b9c2685 observables=ba44650c
81 sites=9c869659 pairs=a8e9032a mesh=60c9d74c bonded=01befad2 forces=90c28c68 x=41512d89 v=c953ccc1 box=6b9c2685
82 sites=ea11c3d0 pairs=f5370b44 mesh=990c69c8 bonded=38aaf4c8 forces=426faac4 x=992cbf40 v=37585612 box=6b9c2685
83 sites=ec371050 pairs=c13a6be3 mesh=516f8a2c bonded=0a9e0c5a forces=0e849773 x=623c32af v=6a91b953 box=6b9c2685
84 sites=77b058f1 pairs=cbdda9c8 mesh=72cca73e bonded=2798101a forces=f1b04627 x=923d69c6 v=a479a6b2 box=6b9c2685
85 sites=310a3125 pairs=b9eb6213 mesh=436f3072 bonded=4f4fbd5a forces=ac377fda x=6d1ad075 v=971580c3 box=6b9c2685
86 sites=1edee1d4 pairs=643e7b97 mesh=23eff19a bonded=916c4398 forces=2c8ea8af x=040b728a v=7ca06cf2 box=6b9c2685
87 sites=50a2e4b2 pairs=b4146a44 mesh=1856dbeb bonded=263c174f forces=ab2326a5 x=692712c4 v=5b91a36b box=6b9c2685
88 sites=dea7d64b pairs=85c36d9f mesh=eccd203c bonded=ebaaadd6 forces=700e185c x=e62cb7e7 v=601f463c box=6b9c2685
89 sites=97018d55 pairs=f9e11bb6 mesh=92add835 bonded=f10ec8ee forces=58654bb0 x=72923788 v=676a5c3b box=6b9c2685
90 sites=b2655f6c pairs=60105012 mesh=86aeac51 bonded=7a83d677 forces=08b0339f potential=19ae429d x=8e209248 v=ab75ebe6 box=d7b218a6 observables=8cd6fe15
91 sites=442d4354 pairs=05a79260 mesh=96f25b95 bonded=706aef87 forces=d246525b x=49b22fc5 v=150503b0 box=d7b218a6
92 sites=9c1da1c7 pairs=53201f96 mesh=8df04401 bonded=e06161a8 forces=da20c4e0 x=352a5c61 v=38d9869f box=d7b218a6
93 sites=d099e8f4 pairs=a3007106 mesh=f7e00b8f bonded=968e83b2 forces=4fa76d7e x=bef42b52 v=ae29b012 box=d7b218a6
94 sites=fbd54dec pairs=2db67863 mesh=12b03602 bonded=35d877b2 forces=f15956db x=316dc82e v=cdc40500 box=d7b218a6
95 sites=66a69d82 pairs=f7477d0f mesh=0bae2786 bonded=526b0379 forces=e4878ef3 x=1ebf8a99 v=040ab10e box=d7b218a6
96 sites=f77f03e6 pairs=f68a3205 mesh=59bccefc bonded=79ebe733 forces=1f558849 x=614fd2af v=ee0a2c3c box=d7b218a6
97 sites=b15ee928 pairs=84f2120f mesh=29fc854b bonded=4ebdfd5d forces=6baddcda x=21af46a3 v=0e252652 box=d7b218a6
98 sites=0d008ff9 pairs=e2262092 mesh=db167730 bonded=152a4633 forces=21d81dcb x=5b26fb6d v=524acaf8 box=d7b218a6
99 sites=76678764 pairs=1de98f81 mesh=50f075a0 bonded=72c1c5f4 forces=cc88d2b0 x=1c3b9fd4 v=e34a6d26 box=d7b218a6
100 sites=206f1768 pairs=eaea5bda mesh=d046432b bonded=f89a9130 forces=afea21ef potential=4bbe77d9 x=22e60267 v=d13ede6d box=1f4ca40e observables=46118a3a
110 potential=6f9fdc8d observables=48f928dd
120 potential=14678a7e observables=6ceb40ed
130 potential=1dfade1e observables=4baeb823
140 potential=ac363866 observables=57b73193
150 potential=eaba8ca1 observables=1eed80a4
160 potential=7c3e4088 observables=6330e3c7
170 potential=8507a5d0 observables=aa1e3921
180 potential=5832ed9f observables=d836ad9f
190 potential=682583b1 observables=67355e7f
200 sites=34c0502f forces=35ab8e82 potential=b73966cc x=3316994c v=d9808dd0 box=e1157992 observables=1d49f0f0
210 potential=1fe1cd0a observables=fae17317
220 potential=89513df7 observables=b796c0cf
230 potential=a2b66ad5 observables=02165973
240 potential=96a1047e observables=ed7c763f
250 potential=2018af6f observables=1ed890e8
260 potential=9b8bc9e7 observables=5649ca0b
270 potential=fd4d7dc8 observables=a02edfad
280 potential=443aec1d observables=4f079fba
290 potential=4725c238 observables=5abbd4c4
300 sites=a1447a38 forces=138d377c potential=96ed24ce x=4be8b01c v=1899485b box=5cd6e802 observables=ab604bc3
310 potential=6a44cac6 observables=0f37879c
320 potential=33225416 observables=17950ae9
330 potential=ab8be270 observables=62ef08e6
340 potential=24f54f03 observables=fb583c19
350 potential=797de55c observables=0b90480d
360 potential=08a30f24 observables=4879b460
370 potential=a36b280e observables=bc5c741e
380 potential=1901dbff observables=c395fef8
390 potential=021c5b33 observables=f3daeb15
400 sites=a2a698b0 forces=f84cb48f potential=06067d17 x=30ac499a v=83a5b4e7 box=c912dc7a observables=6f75203a
410 potential=f2271ffb observables=8075f328
420 potential=f05b6655 observables=f49af715
430 potential=d7f40116 observables=4bf0510a
440 potential=bcb6c9e9 observables=742ee08a
450 potential=cdbe9eb0 observables=dd6aad78
460 potential=ff2d0bf8 observables=55b98794
470 potential=c0218fe0 observables=d719fdc2
480 potential=81ca8a63 observables=0750ec5d
490 potential=ec6488b0 observables=44fa3066
500 sites=9db14d8b forces=3a386866 potential=8caa6291 x=c48a129b v=449ac2ec box=7eb783d2 observables=ed16054f
510 potential=250738c4 observables=d4dfae9c
520 potential=fc7f34a6 observables=cf13dca9
530 potential=47ebaa56 observables=a1f747b2
540 potential=a4f26797 observables=6c6a997e
550 potential=c4374ac6 observables=8e8a439b
560 potential=0906df2c observables=63b2c1b3
570 potential=d4d009e5 observables=499329f6
580 potential=b8f92cad observables=62bd19f2
590 potential=08548402 observables=893376dc
600 sites=0a06f702 forces=766945e4 potential=2b8fd058 x=f0c14788 v=43aad950 box=728a42c6 observables=4279ca1b
610 potential=553f5d57 observables=fcc2c6c4
620 potential=12743982 observables=abbae52c
630 potential=671a4524 observables=320fec49
640 potential=12c60f23 observables=dd288f1b
650 potential=970c28e7 observables=ed344baf
660 potential=4ac46a58 observables=5e19bf0d
670 potential=b103fee0 observables=f194c5a7
680 potential=b6dfce08 observables=bfedf13a
690 potential=2bd14afe observables=5d681835
700 sites=fdb20bb7 forces=d5526b03 potential=e0a22b85 x=2e00c1ce v=937059d9 box=643f36be observables=55f30c15
710 potential=f45cf915 observables=b414ccc0
720 potential=303b1a2b observables=e115b01b
730 potential=a7104846 observables=0e846f1e
740 potential=9ee241c8 observables=a59b8729
750 potential=d8b69fd4 observables=e291813f
760 potential=eef34c11 observables=364bd3ac
770 potential=2d72fc8a observables=91a19d36
780 potential=80582bd9 observables=d8a5b06e
790 potential=a5564e7d observables=dd6d5125
800 sites=d478e81a forces=bc8cca33 potential=ee374da6 x=60736d52 v=ca10a7a2 box=1b5b3e42 observables=3667f645
810 potential=dac22903 observables=ebc4ccb7
820 potential=2e4095fa observables=3eb785ec
830 potential=8f73e0e1 observables=88fb1077
840 potential=34582476 observables=b482edfe
850 potential=7f95068c observables=28f419b2
860 potential=cc91a734 observables=b66f6417
870 potential=63c1de23 observables=32ef7890
880 potential=421b2c97 observables=0371d1a1
890 potential=defe4a0b observables=a937c957
900 sites=ca605099 forces=fce0caf6 potential=957d3634 x=03a10c75 v=58b487a1 box=961e1607 observables=ee49cdca
910 potential=a4aa3a1e observables=118bd173
920 potential=c94e16df observables=7f227af7
930 potential=b5c734ba observables=663fe616
940 potential=c4514c1e observables=c28caf07
950 potential=b1973c5b observables=97d0f8b9
960 potential=a64682ce observables=f64361bc
970 potential=a93f2984 observables=d75bc10e
980 potential=70bff7a6 observables=20d9ded3
990 potential=63956f1c observables=10400ee5
1000 sites=4b932bd3 forces=674488c9 potential=ceb0030d x=5bb487c1 v=194a3469 box=677cd83b observables=31c59a73
)";

} // namespace quadrille::acceptance
